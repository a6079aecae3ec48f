// The bearer token. It lives only as long as the tab, and a new tab borrows it from the ones that are open.

const STORAGE_KEY = "syncd-token";
const BORROWING_MILLISECONDS = 250;

const tabs = new BroadcastChannel(STORAGE_KEY);
tabs.onmessage = (/** @type {MessageEvent<unknown>} */ { data }) => {
  const own = sessionStorage.getItem(STORAGE_KEY);
  if (data === null && own) tabs.postMessage(own);
  else if (typeof data === "string" && !own) keepToken(data);
};

/**
 * @param {string} token
 * @returns {void}
 */
export function keepToken(token) {
  sessionStorage.setItem(STORAGE_KEY, token);
}

/** @returns {boolean} */
export function hasToken() {
  return sessionStorage.getItem(STORAGE_KEY) !== null;
}

/** @returns {Record<string, string>} */
export function authorization() {
  const token = sessionStorage.getItem(STORAGE_KEY);
  // A header is a string of bytes.
  return token ? { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}` } : {};
}

/**
 * Moves a `#token=…` out of the address, where it would be copied along with every link.
 * @returns {boolean} Whether there was one.
 */
export function takeTokenFromAddress() {
  if (!location.hash.startsWith("#token=")) return false;
  const token = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (!token) return false;
  keepToken(token);
  history.replaceState(null, "", "#/");
  return true;
}

/**
 * The page's own files are open to all, but carry a challenge for a client whom the other routes would refuse.
 * @returns {Promise<boolean>}
 */
export async function isAdmitted() {
  const isChallenged = async () => {
    const response = await fetch("./", { method: "HEAD", headers: authorization(), cache: "no-store" });
    return response.headers.has("WWW-Authenticate");
  };
  if (!(await isChallenged())) return true;
  sessionStorage.removeItem(STORAGE_KEY);
  tabs.postMessage(null);
  await new Promise((resolve) => setTimeout(resolve, BORROWING_MILLISECONDS));
  return hasToken() && !(await isChallenged());
}
