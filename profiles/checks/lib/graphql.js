// Reads a tree's GraphQL files as one schema and the operations on it.
import {
  buildASTSchema,
  isExecutableDefinitionNode,
  isTypeDefinitionNode,
  isTypeExtensionNode,
  Kind,
  parse,
  Source,
  specifiedScalarTypes,
  visit,
} from "graphql";

export const NO_SCHEMA =
  "There is no schema in a .graphql, .graphqls or .gql file. Commit the SDL that the server prints.";

export const documentOf = (definitions) => ({ kind: Kind.DOCUMENT, definitions });

export function readGraphql(tree) {
  const errors = [];
  const definitions = tree.select(/\.(graphqls?|gql)$/).flatMap((file) => {
    const text = tree.text(file);
    try {
      return /^\s*[^#\s]/m.test(text) ? parse(new Source(text, file)).definitions : [];
    } catch (error) {
      errors.push(error);
      return [];
    }
  });
  return {
    errors,
    sdl: merged(definitions.filter((node) => !isExecutableDefinitionNode(node))),
    executable: definitions.filter(isExecutableDefinitionNode),
  };
}

/** Modules each declare `type Query`, and subgraphs only extend it. So the first defines a type, and the rest extend. */
function merged(definitions) {
  const seen = new Set();
  return definitions.map((node) => {
    if (!isTypeDefinitionNode(node) && !isTypeExtensionNode(node)) return node;
    const kind = node.kind.replace(/Definition|Extension/, seen.has(node.name.value) ? "Extension" : "Definition");
    seen.add(node.name.value);
    return { ...node, kind };
  });
}

/** Unknown types stand in as scalars, so that one of them does not hide every other fault. */
export function build(sdl, options) {
  const known = new Set(specifiedScalarTypes.map(({ name }) => name));
  for (const node of sdl.filter(isTypeDefinitionNode)) known.add(node.name.value);
  const standIns = [];
  visit(documentOf(sdl), {
    NamedType({ name }) {
      if (!known.has(name.value)) standIns.push({ kind: Kind.SCALAR_TYPE_DEFINITION, name });
      known.add(name.value);
    },
  });
  return buildASTSchema(documentOf([...sdl, ...standIns]), { assumeValidSDL: true, ...options });
}
