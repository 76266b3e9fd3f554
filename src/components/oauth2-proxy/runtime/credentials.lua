-- Runs in the gateway after the login, and keeps a visitor's token and session from what stands behind it.
-- SESSION is the name of oauth2-proxy's cookie. On a gateway that others share, HOSTS lists the platform's hosts, where
-- one that starts with a dot stands for those below it. METADATA is where the routes read the user's name from.

local TOKENS = { "authorization", "x-auth-request-access-token", "x-forwarded-access-token" }
local IDENTITY = { "kubeflow-userid", "kubeflow-groups" }
-- A long session is split over cookies whose names go on from the first, and so do those of a login that is under way.
local COOKIES = { string.lower(SESSION), "dex_session" }

local function is_ours(authority)
  local host = authority:lower():gsub(":%d+$", ""):gsub("%.$", "")
  for each in string.lower(HOSTS):gmatch("%S+") do
    if host == each or (each:sub(1, 1) == "." and host:sub(-#each) == each) then return true end
  end
  return HOSTS == ""
end

-- The name counts anywhere in the text, because a cookie with no name is sent back as its bare value.
local function is_the_logins(text)
  for _, name in ipairs(COOKIES) do
    if text:lower():find(name, 1, true) then return true end
  end
  return false
end

-- Removes a header, and gives each of its lines.
local function take(headers, name)
  local lines = {}
  for at = 1, headers:getNumValues(name) do
    lines[at] = headers:getAtIndex(name, at - 1)
  end
  headers:remove(name)
  return lines
end

function envoy_on_request(handle)
  local headers, metadata = handle:headers(), handle:streamInfo():dynamicMetadata()
  for _, name in ipairs(IDENTITY) do
    local value = headers:get(name)
    if value then metadata:set(METADATA, name, value) end
  end
  if handle:metadata():get("keeps_credentials") or not is_ours(headers:get(":authority") or "") then return end
  for _, name in ipairs(TOKENS) do
    headers:remove(name)
  end
  local kept = {}
  for cookie in table.concat(take(headers, "cookie"), ";"):gmatch("[^;%s][^;]*") do
    if not is_the_logins(cookie) then kept[#kept + 1] = cookie end
  end
  if #kept > 0 then headers:add("cookie", table.concat(kept, "; ")) end
  metadata:set(METADATA, "scope", (headers:get(":path") or ""):match("^/[^/?]+/[^/?]+/[^/?]+/") or "")
end

-- The login's filter comes before this one, so a session that it renews is added to the response afterwards.
function envoy_on_response(handle)
  local headers, scope = handle:headers(), (handle:streamInfo():dynamicMetadata():get(METADATA) or {}).scope
  if not scope then return end
  for _, cookie in ipairs(take(headers, "set-cookie")) do
    if not is_the_logins(cookie) then headers:add("set-cookie", cookie) end
  end
  headers:remove("clear-site-data")
  -- A service worker for the whole host would outlast the visit, and see the login's form. VS Code asks for that, and
  -- needs only /notebook/<profile>/<name>/.
  if #take(headers, "service-worker-allowed") > 0 and scope ~= "" then headers:add("service-worker-allowed", scope) end
end
