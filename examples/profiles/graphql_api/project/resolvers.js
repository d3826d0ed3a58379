export const resolvers = {
  Query: { viewer: (_root, _args, context) => context.user ?? null },
};
