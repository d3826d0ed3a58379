export async function layout(_name: string | undefined, _options: { json?: boolean }): Promise<void> {}
