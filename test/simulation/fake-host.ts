import assert from "node:assert";

/**
 * Terminals whose programs are scripts on the simulated clock. They go on whether or not a controller lives. The cast's
 * `agent` plays each turn, and its `command` each other terminal.
 */
export function fakeHost(cast, fileEvent) {
  const terminals = new Map();
  const living = (wanted) => [...terminals.values()].filter(({ role, end }) => role === wanted && !end);
  const peak = { agents: 0, checks: 0 };

  const host = {
    launch(launch) {
      const terminal = {
        ...launch,
        end: null,
        mark: null,
        finish(how) {
          terminal.end ??= how;
          fileEvent();
        },
      };
      terminals.set(launch.id, terminal);
      peak.agents = Math.max(peak.agents, living("agent").length);
      peak.checks = Math.max(peak.checks, living("check").length);
      void (launch.role === "agent" ? cast.agent(terminal) : cast.command(terminal));
      return `%${launch.id}`;
    },
    survey: (ids) => new Map(ids.filter((id) => terminals.get(id)?.end === null).map((id) => [id, `%${id}`])),
    endOf: (id) => (terminals.has(id) ? terminals.get(id).end : { type: "lost" }),
    paste(id, { mark }) {
      const terminal = terminals.get(id);
      assert(terminal, "a message went to a terminal that whilly had closed");
      if (terminal.mark === mark) return;
      terminal.mark = mark;
      void cast.agent(terminal);
    },
    close(id) {
      if (terminals.has(id)) terminals.get(id).end ??= { type: "lost" };
      terminals.delete(id);
    },
  };
  return { host, terminals, peak };
}
