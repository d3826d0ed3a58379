// How a check ends.

/** Fails with a line for each fault, or passes and says what was looked at. */
export function report(faults, passed) {
  for (const { file, line, message } of faults) console.log(`${file}${line ? `:${line}` : ""}: ${message}`);
  if (faults.length === 0) console.log(passed);
  else process.exitCode = 1;
}

/** A check that has nothing to work with must not pass. */
export function missing(what) {
  console.log(`${what} Or replace this check: a profile with \`extends: NAME\` can give its name another command.`);
  process.exit(1);
}
