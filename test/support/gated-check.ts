import { project } from "./project.ts";
import { until } from "./until.ts";

/** Notes whose work it runs on, waits until the test lets it end, and fails where there is a `bad.txt`. */
const CHECK = `ID=$WHILLY_TASK_ID
echo "$ID on" $(ls *.txt 2> /dev/null | sed 's/.txt$//') >> "$OUT/checked"
: > "$OUT/checking.$ID"
until [ -e "$OUT/pass.$ID" ] || [ -e "$OUT/open" ]; do [ -d "$OUT" ] || exit 99; sleep 0.05; done
[ ! -e bad.txt ]
`;

/** A project whose agents each wait for `go.ID` and whose check waits for `pass.ID`, until `open` lets all go on. */
export function gated({ tasks, settings = "", agent = "edit" }) {
  const p = project({
    tasks,
    files: { "check.sh": CHECK },
    settings: `checks = ["sh check.sh"]\n${settings}`,
    agent: `mark "began.$ID"; until [ -e "$OUT/go.$ID" ] || [ -e "$OUT/open" ]; do sleep 0.05; done; ${agent}; finish`,
  });
  const checked = () => (p.has(`${p.out}/checked`) ? p.shared("checked").trim().split("\n") : []);
  return {
    ...p,
    checked,
    checks: (line) => until(`the check of ${line}`, () => checked().includes(line), checked),
    /** Has these report one after the other, each once the one before has its commit in the queue. */
    async report(...ids) {
      for (const id of ids) {
        p.mark(`go.${id}`);
        await until(`${id} in the queue`, () => p.events().some((event) => event.task === id && event.candidate));
      }
    },
    runReport() {
      const { report } = p.events().findLast(({ type }) => type === "run_started").terms;
      return { ...JSON.parse(p.read(report)), markdown: p.read(report.replace(/json$/, "md")) };
    },
  };
}
