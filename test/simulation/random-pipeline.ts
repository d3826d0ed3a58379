import { stringify } from "yaml";

const MAX_DEPTH = 3;

/** Returns the files of a pipeline, by name: `flow.yaml`, and any that it uses. */
export function randomPipeline({ below, chance }) {
  const files = {};
  const pick = (choices) => choices[below(choices.length)];
  let [ids, room] = [0, 4 + below(6)];

  const runner = () => pick(["living", "living", "one-shot"]);
  const STEPS = [
    () => ({ agent: { runner: runner() } }),
    () => ({ agent: { runner: runner() } }),
    () => ({ agent: { runner: runner(), fresh: chance(0.5) } }),
    () => ({ agent: { runner: runner(), permission_mode: "read" } }),
    () => ({ shell: "edit" }),
    () => ({ shell: { run: "look", edits: false } }),
    () => ({ "gate.shell": "look" }),
    () => ({ verify: {} }),
    (at) => ({ "human.approve": { what: pick(["diff", "Go on?"]) }, ...(chance(0.4) && { do: list(at, 1) }) }),
    (at) =>
      at.inBranch || chance(0.4) ? { end: { outcome: pick(["ok", "skip", "needs_human", "fail"]) } } : { land: {} },
  ];

  /** A list, a word or a condition that comes from a command's output needs that command before it. */
  const afterLook = (build) => {
    const id = `n${ids++}`;
    return { sequence: [{ id, shell: { run: "look", edits: false } }, build(`steps.${id}.outputs`)] };
  };
  const map = (at, over) => ({
    map: { over, as: `x${at.depth}`, parallel: pick([1, 2, true]), do: list({ ...at, inBranch: true }, 2) },
  });
  const choice = (at, on) => ({
    switch: { on, cases: { 1: list(at, 2), 2: list(at, 1) }, ...(chance(0.7) && { default: list(at, 1) }) },
  });
  const parallel = (at) => ({
    parallel: Array.from({ length: 2 + below(2) }, () => node({ ...at, inBranch: true }, `n${ids++}`)),
  });
  const STRATEGIES = [
    (at) => ({ sequence: list(at, 3) }),
    (at) => ({ loop: { max: 2 + below(2), do: list(at, 3) } }),
    (at) => ({ loop: { max: 2 + below(2), until: `iter.index >= ${1 + below(3)}`, do: list(at, 2) } }),
    (at) => ({ retry: { max: 2 + below(2), ...(chance(0.5) && { backoff: "2s" }), do: list(at, 2) } }),
    (at) => map(at, "['a', 'b']"),
    (at) => afterLook((outputs) => map(at, `${outputs}.lines`)),
    parallel,
    parallel,
    (at) => choice(at, "iter.index"),
    (at) => afterLook((outputs) => choice(at, `size(${outputs}.lines)`)),
    (at) => ({
      try: {
        do: list(at, 2),
        ...(chance(0.7) && { catch: list(at, 2) }),
        ...(chance(0.5) && { finally: list(at, 1) }),
      },
    }),
    (at) => ({ tap: list({ ...at, targets: [] }, 2) }),
    (at) => {
      const uses = `part${ids++}.yaml`;
      files[uses] = stringify({ params: { name: "none" }, pipeline: list({ ...at, targets: [] }, 2) });
      return { composite: { uses, params: { name: pick(["plain", "{{item.id}}"]) } } };
    },
  ];

  function node(at, id) {
    const isStep = at.depth >= MAX_DEPTH || room <= 1 || chance(0.3 + 0.15 * at.depth);
    if (isStep) room--;
    const body = pick(isStep ? STEPS : STRATEGIES)({ ...at, depth: at.depth + 1 });
    const wired = at.targets.length > 0 && chance(0.25);
    const outcome = pick("human.approve" in body ? ["rejected"] : ["fail", "fail", "fail", "ok", "skip"]);
    return { id, ...body, ...(wired && { wires: { [outcome]: { to: pick(at.targets), max: 1 } } }) };
  }

  function list(at, most, least = 1) {
    const own = Array.from({ length: room > 0 ? least + below(most - least + 1) : 1 }, () => `n${ids++}`);
    return own.map((id) => node({ ...at, targets: [...at.targets, ...own] }, id));
  }

  files["flow.yaml"] = stringify({
    ...(chance(0.6) && { max_agents: 1 + below(2) }),
    pipeline: list({ depth: 0, targets: [], inBranch: false }, 3, 2),
  });
  return files;
}
