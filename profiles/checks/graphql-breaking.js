// A client that worked with the base's schema works with this one.
import { findBreakingChanges } from "graphql";
import { before, now } from "./lib/change.js";
import { build, NO_SCHEMA, readGraphql } from "./lib/graphql.js";
import { missing, report } from "./lib/verdict.js";

const [old, current] = [before, now].map((tree) => readGraphql(tree).sdl);
if (current.length === 0) missing(NO_SCHEMA);

const changes = old.length > 0 ? findBreakingChanges(build(old), build(current)) : [];
report(
  changes.map(({ description }) => ({ file: "schema", message: description })),
  old.length > 0 ? "No breaking changes." : "There is no earlier schema to compare with.",
);
