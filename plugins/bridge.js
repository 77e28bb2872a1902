// OpenCode and Pi load JavaScript where other clients start a command. This starts the same hook for them.
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));
const TOOLS = new Set(["bash", "edit", "multiedit", "write", "read", "apply_patch"]);

// `event` is as Claude Code would send it. Whatever goes wrong, the answer is empty and the call goes on.
export async function hook(event) {
  try {
    const printed = TOOLS.has(event.tool_name) ? await run(JSON.stringify(event)) : "";
    const { hookSpecificOutput: said = {}, systemMessage: message } = JSON.parse(printed || "{}");
    const denial = said.permissionDecision === "deny" ? said.permissionDecisionReason : undefined;
    return { denial, context: said.additionalContext, message };
  } catch {
    return {};
  }
}

function run(input) {
  return new Promise((resolve) => {
    const child = execFile("sh", [`${root}hooks/run.sh`], { timeout: 10_000 }, (_, printed) => resolve(printed));
    child.stdin.on("error", () => {}).end(input);
  });
}
