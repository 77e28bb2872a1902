import { hook, root } from "../bridge.js";

export const Retro = async ({ client, directory }) => {
  async function tell(name, call, input, fields) {
    const answer = await hook({
      client: "opencode",
      attended: !process.argv.includes("run"),
      hook_event_name: name,
      session_id: call.sessionID,
      cwd: directory,
      tool_name: call.tool,
      tool_use_id: call.callID,
      tool_input: input,
      ...fields,
    });
    if (answer.message) client.tui.showToast({ body: { message: answer.message, variant: "warning" } }).catch(() => {});
    return answer;
  }

  return {
    async config(config) {
      config.skills = { ...config.skills, paths: [...(config.skills?.paths ?? []), `${root}skills`] };
    },
    async "tool.execute.before"(call, { args }) {
      const { denial } = await tell("PreToolUse", call, args);
      if (denial) throw new Error(denial);
    },
    async "tool.execute.after"(call, result) {
      const name = result.metadata?.exit ? "PostToolUseFailure" : "PostToolUse";
      const { context } = await tell(name, call, call.args, { tool_response: result.output });
      if (context) result.output += `\n\n${context}`;
    },
  };
};
