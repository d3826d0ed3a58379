import { assertDefined } from "../../core/errors.ts";
import { pushTo } from "../../core/lists.ts";
import { isClosed } from "../../core/task.ts";
import { headingsOf } from "./boxes.ts";
import { isStepWord, type Label, labelOf, namesNoWork } from "./labels.ts";
import type { Section } from "./markdown.ts";
import { roleOfSection } from "./roles.ts";
import type { Structure } from "./sections.ts";
import { statusInField } from "./written-status.ts";

// Which headings of a plan are each one piece of work.

export const sectionsUnder = (section: Section): Section[] => [section, ...section.below.flatMap(sectionsUnder)];

/** The outermost sections that pass, outside criteria and the like. */
function outermost({ document }: Structure, passes: (section: Section) => boolean): Section[] {
  const isAside = (section: Section) =>
    ["criteria", "legend", "standing"].includes(roleOfSection(document, section) ?? "");
  const search = (section: Section): Section[] =>
    section.above && !isAside(section) && passes(section) ? [section] : section.below.flatMap(search);
  return document.sections.slice(0, 1).flatMap(search);
}

const found = new WeakMap<Structure, Section[]>();

/** Those that are called tasks or have ids. In a language that whilly does not know, those that are laid out as tasks. */
export function taskSections(structure: Structure): Section[] {
  const known = found.get(structure) ?? search(structure);
  found.set(structure, known);
  return known;
}

function search(structure: Structure): Section[] {
  const [top] = structure.document.sections;
  // "# Task 12: Plan" is the title of a whole plan.
  const isTitle = (section: Section) => top?.below.length === 1 && section.above === top && section.level === 1;
  const labelled = outermost(structure, (it) => structure.labelOf(it)?.kind === "task" && !isTitle(it));
  // "GPT-4 support" looks like an id, but has no fellow and runs on into its title.
  const isSure = (section: Section) => structure.isInSeries(section) || !structure.labelOf(section)?.isRunOn;
  // Beside boxes, steps that have none are instructions for people.
  const isHowTo = (section: Section) =>
    isStepWord(assertDefined(structure.labelOf(section))) && structure.workIn(section).length === 0;
  if (labelled.some(isSure) && !(labelled.every(isHowTo) && structure.work.length > 0)) return labelled;

  // Sections of one series, or unnumbered siblings, are of one kind: that which most of them are.
  const families = new Map<string, Section[]>();
  for (const section of structure.document.sections.slice(1).filter((it) => !isTitle(it))) {
    const word = structure.isInSeries(section) ? structure.labelOf(section)?.word : undefined;
    const key = word === undefined ? `under ${section.above?.offset}` : `${section.level} ${word}`;
    pushTo(families, key, section);
  }
  const isShaped = shapeTest(structure);
  const members = new Set(
    [...families.values()].flatMap((family) => {
      const shaped = family.filter(isShaped);
      if (2 * shaped.length < family.length) return [];
      return family.filter((it) => structure.isInSeries(it) || shaped.includes(it));
    }),
  );
  const tasks = outermost(
    structure,
    (it) =>
      members.has(it) &&
      !sectionsUnder(it)
        .slice(1)
        .some((other) => members.has(other)),
  );
  return tasks.length > 1 ? tasks : [];
}

/** A step that means nothing by itself. */
const COMMITS = /^\W*(?:git )?commit\b(?:\W+(?:and|push|the|all|changes|it|work)\b)*\W*$/i;

/** Whether a section has a status and no boxes, has only criteria, or has boxes that are steps of one piece of work. */
function shapeTest(structure: Structure): (section: Section) => boolean {
  const { document } = structure;
  const withCriteria = new Set(
    document.boxes
      .filter((box) => structure.roleOf(box) === "criteria")
      .map(({ section }) => (roleOfSection(document, section) ? section.above : section)),
  );
  return (section) => {
    const label = structure.labelOf(section);
    const work = structure.workIn(section);
    if (label && namesNoWork(label)) return false;
    const isNumbered = structure.isInSeries(section);
    if (work.length === 0) {
      const field = structure.statusLineOf(section);
      const hasStatus = field !== null && statusInField(field) !== null;
      return label?.kind !== "phase" && (hasStatus || (isNumbered && withCriteria.has(section)));
    }
    const steps = work.map(({ text }) => labelOf(text));
    const isStep = (step: Label | null, index: number) =>
      step !== null &&
      step.number === `${index + 1}` &&
      (isStepWord(step) || (step.word !== "" && !step.kind && !label?.kind));
    const commits = work.some(({ text }, index) => COMMITS.test(steps[index]?.rest ?? text));
    return isNumbered && work.length > 1 && (commits || steps.every(isStep));
  };
}

/** Each phase, or its numbered parts if those hold all its boxes. With `any`, a series under any word will do. */
export function phaseSections(structure: Structure, { any }: { any: boolean }): Section[] {
  const hasText = (section: Section) =>
    sectionsUnder(section).some(({ prose }) => prose.length > 0) || structure.workIn(section).length > 0;
  const partsOf = (phase: Section): Section[] => {
    const parts = phase.below.filter((it) => structure.isInSeries(it));
    const held = parts.reduce((sum, part) => sum + structure.workIn(part).length, 0);
    return parts.length > 0 && held === structure.workIn(phase).length ? parts.flatMap(partsOf) : [phase];
  };
  const phases = outermost(structure, (it) => structure.labelOf(it)?.kind === "phase" && hasText(it));
  if (phases.length > 0 || !any) return phases.flatMap(partsOf);
  return outermost(structure, (it) => structure.isInSeries(it));
}

/** The phases, or parts of one, that have work to do and no box for it. */
export function boxlessPhases(structure: Structure): Section[] {
  const summed = new Set([...structure.repeats].flatMap(([it, section]) => ("sign" in it ? section : [])));
  const isOver = (section: Section) =>
    headingsOf(section).some((it) => structure.labelOf(it) && isClosed(structure.entryOf(it).status));
  return phaseSections(structure, { any: false }).filter(
    (it) => structure.workIn(it).length === 0 && !summed.has(it) && !isOver(it),
  );
}
