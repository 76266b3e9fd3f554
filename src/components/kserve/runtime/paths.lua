-- Runs in the gateway after the login, and leads /serving/<profile>/<model> on any host to the route that KServe made.
-- With Knative that route is the same path on HOST. Without, it is the model's own host under HOST.

function envoy_on_request(handle)
  local headers = handle:headers()
  local namespace, name, rest = (headers:get(":path") or ""):match("^/serving/([a-z0-9-]+)/([a-z0-9-]+)(.*)$")
  if not rest or rest:match("^[^/?]") then return end
  if MODE == "knative" then return headers:replace(":authority", HOST) end
  headers:replace(":authority", name .. "-" .. namespace .. "." .. HOST)
  headers:replace(":path", "/" .. rest:gsub("^/", ""))
end
