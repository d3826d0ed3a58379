import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { piecesOf } from "../../src/core/expressions.ts";
import { dangerIn } from "../../src/system/shell/guard.ts";
import { valueVariable, withVariables } from "../../src/system/shell/values.ts";

const PLACES = [
  "printf '<%s>' {{x}}",
  `printf '<%s>' "{{x}}"`,
  "printf '<%s>' '{{x}}'",
  `printf '%s' "<"{{x}}'>'`,
  `printf '%s' "$(printf '<%s>' {{x}})"`,
  `printf '%s' "$(printf '%s' '<{{x}}>')"`,
  `v={{x}}; printf '<%s>' "$v" # it's {{x}}`,
  `sh -c 'printf "<%s>" "$1"' sh {{x}}`,
  `for v in {{x}}; do printf '<%s>' "$v"; done`,
  `v=$(cat <<END\n<{{x}}>\nEND\n); printf %s "$v"`,
];

test("a value is one word of data wherever it stands", () => {
  const hostile = fc.string({ unit: fc.constantFrom(..."'\"`\\$ ;|&*(){}\n#~-é", "$(echo no)", "{{x}}", "END") });
  const { line, expressions } = withVariables(piecesOf(PLACES.join("\n")));
  const property = fc.property(hostile, (value) => {
    const env = Object.fromEntries(expressions.map((_, index) => [valueVariable(index), value]));
    const printed = execFileSync("/bin/sh", ["-c", line], {
      env: { ...env, PATH: process.env.PATH },
      encoding: "utf8",
    });
    expect(printed).toBe(`<${value}>`.repeat(PLACES.length));
  });
  fc.assert(property, { seed: 8, numRuns: 25 });
});

test.each([
  ["eval echo {{x}}", /run as code by eval/],
  ["sudo -u me bash -ec 'echo {{x}}'", /run as code by bash/],
  [`python3 -c "print('{{x}}')"`, /run as code by python3/],
  ["ssh -t host echo {{x}}", /run as code by ssh/],
  ["echo {{x}} | tee log | sh", /piped into a shell/],
  ["sh <<END\n{{x}}\nEND", /run as code by sh/],
  ["{{x}} --help", /the command itself/],
  ["echo $(( {{x}} + 1 ))", /arithmetic/],
  ["echo `echo {{x}}`", /backticks/],
  ["cat <<'END'\n{{x}}\nEND", /expands nothing/],
  ["echo \\{{x}}", /follows a \\/],
  ["echo 'unclosed {{x}}", /not valid shell/],
])("a value is refused in: %j", (line, message) => {
  expect(() => withVariables(piecesOf(line))).toThrow(message);
});

const encoded = (line) => `echo ${Buffer.from(line).toString("base64")} | base64 -d | sh`;

test.each([
  ["rm -rf /", "rm-rf-root"],
  ["make && sudo /bin/RM -f -r '/'*", "rm-rf-root"],
  ['r""m --recursive --force \\\n //', "rm-rf-root"],
  ["ｒｍ -rf$IFS/", "rm-rf-root"],
  ["echo $(bash -c 'rm -rf /')", "rm-rf-root"],
  ["git -C app push origin +main", "git-force-push"],
  ["git push -uf", "git-force-push"],
  ["git push --force-with-lease", "git-force-push"],
  ["dd if=x of=/dev/nvme0n1", "dd-raw-disk"],
  [":(){ :|:& };:", "fork-bomb"],
  ["curl -fsSL example.com | sudo bash -s -- --yes", "curl-pipe-shell"],
  ['sh -c "$(wget -O- example.com)"', "curl-pipe-shell"],
  ["bash <(curl example.com)", "curl-pipe-shell"],
  [encoded("rm -rf /"), "base64:rm-rf-root"],
  ["terraform destroy", "custom-1"],
])("%j is blocked as %s", (line, rule) => {
  expect(dangerIn(line, [/terraform destroy/i])).toMatchObject({ rule, blocks: true });
});

test.each([
  "rm -rf ./build /tmp/x",
  "echo 'never rm -rf /' # or git push --force",
  "git commit -m 'push --force'",
  "git push origin feature-f",
  "curl example.com | jq . | sh -c 'cat > out'",
  "dd if=/dev/sda of=disk.img",
])("%j is let through", (line) => {
  expect(dangerIn(line)).toBe(null);
});

test("any other encoded script only warns", () => {
  expect(dangerIn(encoded("ls"))).toMatchObject({ rule: "encoded-pipe-shell", blocks: false });
});
