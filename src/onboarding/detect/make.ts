import type { CheckSuggestion, Detector, Evidence } from "./detector.ts";

/** Of each kind, the first target that exists. `check` is the GNU name for the tests. */
const TARGETS: [CheckSuggestion["kind"], string[]][] = [
  ["lint", ["lint"]],
  ["test", ["test", "check"]],
];

/** A rule's targets, then its prerequisites and recipe. `:=`, `::=` and `target: NAME = value` set variables. */
const RULE = /^([^\s#:=][^#:=\n]*)::?(?![^#;\n]*=)(.*(?:\n\t.*)*)/gm;

export const make: Detector = (evidence, earlier) => {
  const { file, rules } = makefileIn(evidence);
  if (!file) return null;
  const isFit = (target: string) => {
    const fixes = /--(fix|write)(?![\w-])/.test(rules.get(target) ?? "");
    if (fixes) evidence.note(`${file}: the target "${target}" changes files, so it is not a check.`);
    return rules.has(target) && !fixes;
  };
  const chosen = TARGETS.flatMap(([kind, targets]) => {
    const target = earlier.some((check) => check.kind === kind) ? undefined : targets.find(isFit);
    return target ? [{ kind, target }] : [];
  });
  const needed = chosen.flatMap(
    ({ target }) =>
      rules
        .get(target)
        ?.split(/[#;\n]/)[0]
        ?.split(/\s+/) ?? [],
  );
  const checks = chosen
    .filter(({ target }) => !needed.includes(target))
    .map(({ kind, target }) => ({ kind, command: `make ${target}`, file }));
  return { checks, setup: [] };
};

/** `rules` holds each target's prerequisites and recipe. */
export function makefileIn(evidence: Evidence) {
  const file = evidence.first("GNUmakefile", "makefile", "Makefile");
  const rules = new Map<string, string>();
  for (const [, targets = "", body = ""] of ((file && evidence.text(file)) ?? "").matchAll(RULE)) {
    for (const target of targets.trim().split(/\s+/)) rules.set(target, `${rules.get(target) ?? ""} ${body}`);
  }
  return { file, rules };
}
