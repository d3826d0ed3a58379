export const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];

const CHECKING = /test|check|lint|verify|^ci$/;
const BUILDING = /^(all|build|compile|install|deps|setup|clean|venv|dist)([_-]|$)/;

export const includesOf = (makefile: string): string[] =>
  [...makefile.matchAll(/^[-s]?include +(.*)/gm)]
    .flatMap(([, names = ""]) => wordsIn(names))
    .filter((name) => !/[$*]|^\//.test(name));

interface Rule {
  prerequisites: string[];
  recipe: string[];
}

/** The shell lines that make runs for these targets, or for its first, with the file's own variables filled in. */
export function makeRecipes(makefile: string, targets: string[]): string[] {
  const { rules, variables } = parse(makefile);
  const fill = (text: string, depth = 0): string =>
    text.replace(/\$[({]([\w.-]+)[)}]/g, (whole, name) =>
      depth < 5 && variables.has(name) ? fill(variables.get(name) ?? "", depth + 1) : whole,
    );
  const phony = rules.get(".PHONY")?.prerequisites ?? [];
  const reached = new Set(
    targets.length > 0 ? targets : [...rules.keys()].filter((name) => name[0] !== ".").slice(0, 1),
  );
  // What builds the product is there for tasks to change.
  const isStep = (name: string) =>
    CHECKING.test(name) ||
    (!BUILDING.test(name) &&
      (phony.includes(name) || (!/[./]/.test(name) && rules.get(name)?.prerequisites.every((it) => !/[.$]/.test(it)))));
  // A Set's iterator also visits what is added meanwhile.
  for (const target of reached)
    for (const next of rules.get(target)?.prerequisites ?? []) if (isStep(next)) reached.add(next);
  const lines = [...reached].flatMap((target) => rules.get(target)?.recipe ?? []);
  // A leading dash has make pass over a failure.
  return lines.map((line) =>
    fill(line)
      .replace(/^[@+]+/, "")
      .replace(/^-[@+]*(.*)/, "$1 || true"),
  );
}

function parse(makefile: string) {
  const rules = new Map<string, Rule>();
  const variables = new Map([["MAKE", "make"]]);
  const ruleFor = (target: string): Rule => {
    const rule = rules.get(target) ?? { prerequisites: [], recipe: [] };
    rules.set(target, rule);
    return rule;
  };
  let open: Rule[] = [];
  for (const line of makefile.replace(/\\\r?\n\s*/g, " ").split(/\r?\n/)) {
    const [, name, operator, value = ""] = /^(?:export\s+)?([\w.-]+)\s*([:?+!]*)=\s*(.*)/.exec(line) ?? [];
    const [, heads, tails = "", inline] = /^([^\s:#=][^:#=]*)::?([^;#]*)(?:;(.*))?/.exec(line) ?? [];
    if (line.startsWith("\t")) for (const rule of open) rule.recipe.push(line.trim());
    else if (name) variables.set(name, operator === "+" ? `${variables.get(name) ?? ""} ${value}` : value);
    else if (heads) {
      open = wordsIn(heads).map(ruleFor);
      for (const rule of open) {
        rule.prerequisites.push(...wordsIn(tails));
        if (inline) rule.recipe.push(inline.trim());
      }
    }
  }
  return { rules, variables };
}

const wordsIn = (text: string): string[] => text.split(/\s+/).filter(Boolean);
