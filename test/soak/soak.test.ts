import { expect, test } from "vitest";
import { soak } from "./soak.js";

test("a short soak: every task lands once and checked, and nothing is lost or left behind", async () => {
  const { killed, breaches } = await soak({ seed: 1, taskCount: 8, kills: 5 });
  expect({ controllers: killed.controllers, breaches }).toEqual({ controllers: 5, breaches: [] });
});
