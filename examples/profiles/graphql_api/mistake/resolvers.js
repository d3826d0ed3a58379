export const resolvers = {
  Query: { viewer: (_root, _args, context) => context.user ?? null },
  User: { fullName: (user) => user.name },
};
