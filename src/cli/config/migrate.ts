import { migrateDotenv } from "../../config/migration/migrate.ts";
import { say } from "../output.ts";
import { settingsRoot } from "./root.ts";

export async function migrate({ force = false }: { force?: boolean }): Promise<void> {
  say((await migrateDotenv(settingsRoot(), { force })).join("\n"));
}
