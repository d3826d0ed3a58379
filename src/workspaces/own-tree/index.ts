export const ownTree = (_root: string): undefined => undefined;
