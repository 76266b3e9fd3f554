-- Runs in the gateway after the login, and leads <path>/<profile>/<model> on any host to the route that KServe made.
-- Under STANDARD_PATH that route is the model's own host below DOMAIN. Through Knative it is the same path on HOST.

function envoy_on_request(handle)
  local headers = handle:headers()
  local path, namespace, name, rest = (headers:get(":path") or ""):match("^(/[a-z-]+)/([a-z0-9-]+)/([a-z0-9-]+)(.*)$")
  if not rest or rest:match("^[^/?]") then return end
  if path == STANDARD_PATH then
    headers:replace(":authority", name .. "-" .. namespace .. "." .. DOMAIN)
    headers:replace(":path", "/" .. rest:gsub("^/", ""))
  elseif path == "/serving" and headers:get(":authority"):gsub(":%d+$", "") ~= HOST then
    headers:replace(":authority", HOST)
  end
end
