// Stories run the bundle, so every way of starting vitest first brings it up to date.
import { bundleOrExit, isFresh } from "../../bin/bundle.js";

export async function setup() {
  if (!isFresh()) await bundleOrExit({ replace: true });
}
