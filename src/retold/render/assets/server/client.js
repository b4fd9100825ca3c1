// Talks to the server, and asks the user for its token when it wants one.

let tokenQuestion = null;

/** Requests that are refused together wait for one answer. */
function askForToken() {
  const field = h("input", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*", "aria-label": "Token" });
  return (tokenQuestion ??= ask(sessionStorage.token ? "That token is wrong. Try again." : "This server needs its token.", "Go on", field)
    .then((token) => {
      tokenQuestion = null;
      if (token === null) throw new Error("This server needs its token.");
      sessionStorage.token = token.trim();
    }));
}

/** The answer's JSON. A failure throws, with the server's own explanation, its `status` and its `answer`. */
async function call(method, path, body = undefined) {
  const [isForm, { token }] = [body instanceof FormData, sessionStorage];
  const headers = body && !isForm ? { "Content-Type": "application/json" } : {};
  if (token) headers.Authorization = `Bearer ${token}`;
  const response = await fetch(path, { method, headers, body: isForm ? body : JSON.stringify(body) })
    .catch(() => { throw new Error("The server does not answer. Is it still running?"); });
  if (response.status === 401) {
    if (token === sessionStorage.token) await askForToken();
    return call(method, path, body);
  }
  // A proxy answers in its own way.
  const answer = await response.json().catch(() => ({
    detail: response.status === 413 ? "That is more than the server takes at once." : `The server failed (${response.status}).`,
  }));
  const advice = response.status === 413 ? ` ${OVER_LIMIT_ADVICE}` : "";
  if (!response.ok) throw Object.assign(new Error(answer.detail + advice), { status: response.status, answer });
  return answer;
}

const OVER_LIMIT_ADVICE = "Send it in smaller parts, or ask whoever runs this server to raise the limit.";
