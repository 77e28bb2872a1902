import { hook } from "../bridge.js";

async function tell(name, call, session, fields) {
  const answer = await hook({
    client: "pi",
    attended: session.hasUI,
    hook_event_name: name,
    session_id: session.sessionManager.getSessionId(),
    cwd: session.cwd,
    tool_name: call.toolName,
    tool_use_id: call.toolCallId,
    tool_input: call.input,
    ...fields,
  });
  if (answer.message) session.ui.notify(answer.message, "warning");
  return answer;
}

export default function (pi) {
  pi.on("tool_call", async (call, session) => {
    const { denial } = await tell("PreToolUse", call, session);
    if (denial) return { block: true, reason: denial };
  });
  pi.on("tool_result", async (call, session) => {
    const printed = call.content.map((part) => part.text ?? "").join("\n");
    const name = call.isError ? "PostToolUseFailure" : "PostToolUse";
    const { context } = await tell(name, call, session, { tool_response: printed });
    if (context) return { content: [...call.content, { type: "text", text: context }] };
  });
}
