import fs from "node:fs";
import { expect, test } from "vitest";
import { openGit } from "../../src/git/repository.ts";
import { project } from "../support/project.ts";

const MOVES = [
  ["commit", "--allow-empty", "-m", "More"],
  ["commit", "--allow-empty", "--amend", "-m", "Other"],
  ["reset", "--soft", "HEAD~"],
  ["switch", "--detach", "HEAD~"],
  ["update-ref", "refs/heads/main", "HEAD~"],
];

test.each(MOVES)(
  "the checkout's commit is noticed after git %s %s %s, however long git was at rest",
  async (...move) => {
    const p = project({});
    p.git("commit", "--allow-empty", "-m", "Second");
    const anHourAgo = new Date(Date.now() - 3_600_000);
    fs.utimesSync(`${p.root}/.git`, anHourAgo, anHourAgo);
    const git = openGit(p.root);
    const before = await git.head();
    p.git(...move);
    expect(await git.head()).toBe(p.git("rev-parse", "HEAD"));
    expect(await git.head()).not.toBe(before);
  },
);
