/** The git commands that `permissions = "edits"` allows, each with any arguments. None reaches a remote. */
export const READING_GIT = ["status", "diff", "log", "show", "ls-files"].map((verb) => `git ${verb}`);
export const LOCAL_GIT = [
  ...READING_GIT,
  ...["add", "commit", "mv", "rm", "restore", "merge"].map((verb) => `git ${verb}`),
];
