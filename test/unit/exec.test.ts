import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { execOften } from "../../src/system/shell-pool.ts";

const awkward = (...more) =>
  fc.string({ unit: fc.constantFrom(..."'\"\\$`;&|(){}*?~#%=- \n\tabcé0😀", "\\0", "\\c", "$(exit 1)", ...more) });

test("any argument, variable and input passes through the waiting shell as it is", async () => {
  const script = 'printf "%s|%s|" "$1" "$GIVEN"; cat; printf %s "$1" >&2; exit 3';
  const carries = async (word, value, input) => {
    expect(await execOften("sh", ["-c", script, "sh", word], { env: { GIVEN: value }, input })).toEqual({
      code: 3,
      out: `${word}|${value}|${input}`,
      err: word.trim(),
    });
  };
  await fc.assert(fc.asyncProperty(awkward(), awkward(), awkward("\0"), carries), { seed: 1 });
  await carries("", "", "long\0".repeat(100_000));
});

test("commands at once keep their output apart, and leave nothing behind for the next", async () => {
  const counts = [1, 200_000, 3, 50_000];
  const results = await Promise.all(counts.map((n) => execOften("seq", [`${n}`], { cwd: "/usr", env: { LEFT: "1" } })));
  expect(results.map(({ out }) => out.split("\n").length - 1)).toEqual(counts);
  const look = async () => (await execOften("sh", ["-c", 'echo "$LEFT" "$(pwd -P)"; cat'])).out;
  expect(await look()).toBe(` ${process.cwd()}\n`);
  vi.stubEnv("LEFT", "later");
  expect(await look()).toMatch(/^later /);
  vi.unstubAllEnvs();
});

test("a missing program and a killed shell give no exit code, and the next command runs", async () => {
  expect(await execOften("no-such-program", [])).toMatchObject({ code: null, err: "no-such-program was not found" });
  expect((await execOften("sh", ["-c", "kill -9 $PPID"])).code).toBeNull();
  expect((await execOften("echo", ["here"])).out).toBe("here\n");
});
