// The schema is valid, and the project's operations fit it.
import { Kind, KnownDirectivesRule, NoUnusedFragmentsRule, specifiedRules, validate, validateSchema } from "graphql";
import { validateSDL } from "graphql/validation/validate.js";
import { before, now } from "./lib/change.js";
import { build, documentOf, NO_SCHEMA, readGraphql } from "./lib/graphql.js";
import { missing, report } from "./lib/verdict.js";

/** Servers and clients bring directives that no file declares, and code may use a fragment that no file does. */
const RULES = specifiedRules.filter((rule) => rule !== KnownDirectivesRule && rule !== NoUnusedFragmentsRule);

const isUnknownDirective = ({ message }) => message.startsWith("Unknown directive");

/** A printed schema repeats its modules, and two clients may each have a query of one name. */
const isRepeatAcrossFiles = ({ message, nodes = [] }) =>
  /\bonly\b.*\b(one|once)\b/.test(message) && new Set(nodes.map((node) => node.loc?.source.name)).size > 1;

function operationErrors(sdl, executable) {
  const schema = build(sdl, { assumeValid: true });
  const hasNoRoot = (node) => node.kind === Kind.OPERATION_DEFINITION && !schema.getRootType(node.operation);
  const rootless = executable.filter(hasNoRoot).map(({ operation, loc }) => ({
    message: `The schema has no ${operation} type.`,
    source: loc.source,
    locations: [loc.startToken],
  }));
  const invalid = validate(schema, documentOf(executable), RULES, { maxErrors: Infinity });
  return [...rootless, ...invalid.filter(({ message }) => !message.startsWith("This anonymous operation"))];
}

function faultsOf({ errors, sdl, executable }) {
  const found = [...errors];
  if (sdl.length > 0)
    found.push(...validateSDL(documentOf(sdl)), ...validateSchema(build(sdl)), ...operationErrors(sdl, executable));
  return found
    .filter((error) => !isUnknownDirective(error) && !isRepeatAcrossFiles(error))
    .map(({ source, locations, message }) => ({ file: source?.name ?? "schema", line: locations?.[0].line, message }));
}

const current = readGraphql(now);
if (current.sdl.length + current.errors.length === 0) missing(NO_SCHEMA);

// What the base already lacked, such as a scalar that the server supplies, may be used again in any file.
const gist = ({ message }) => message.split(" Did you mean")[0];
const faults = faultsOf(current);
const old = new Set(faults.length > 0 ? faultsOf(readGraphql(before)).map(gist) : []);
report(
  faults.filter((fault) => !old.has(gist(fault))),
  `No new faults in the schema. Operations and fragments read: ${current.executable.length}.`,
);
