import { migrateDotenv } from "../../compat/migration/migrate.ts";
import { rootOrHere } from "../../git/discover.ts";
import { say } from "../../terminal/output.ts";

export async function migrate({ force = false }: { force?: boolean }): Promise<void> {
  say((await migrateDotenv(rootOrHere(process.cwd()), { force })).join("\n"));
}
