-- Runs in each proxy on the way to a model, and asks access.py about the caller.
-- PLACE is "gateway", "activator" or "model". CLUSTER is Envoy's name for access.py's Service.

local HOPS, METADATA = "kubeflow-model-hops", "envoy.filters.http.lua"
local MEMORY_SECONDS, MOST_REMEMBERED, LONGEST_HOPS = 5, 256, 1000
local memory, remembered, expiry = {}, 0, 0

-- Each proxy must find the namespace in the same way as what stands behind it.
local function namespace_of(headers)
  if PLACE == "model" then return os.getenv("POD_NAMESPACE") end
  local revision, namespace = headers:get("knative-serving-revision") or "", headers:get("knative-serving-namespace") or ""
  if PLACE == "activator" and revision ~= "" and namespace ~= "" then return namespace end
  return headers:get(":authority"):lower():match("^[^.]*%.([^.:]*)") or ""
end

-- Each of Envoy's threads has a memory of its own, so a busy model costs a question only every few seconds.
local function ask(handle, namespace, hops, user)
  if os.time() >= expiry or remembered >= MOST_REMEMBERED then
    memory, remembered, expiry = {}, 0, os.time() + MEMORY_SECONDS
  end
  local key = table.concat({ namespace, hops, user }, "\n")
  if memory[key] then return memory[key] end
  local status = handle:httpCall(CLUSTER, {
    [":method"] = "GET",
    [":path"] = "/",
    [":authority"] = "model-access",
    ["x-envoy-retry-on"] = "reset,connect-failure,gateway-error",
    ["model-namespace"] = namespace,
    ["model-hops"] = hops,
    ["model-user"] = user,
  }, "", 15000)[":status"]
  if status == "200" or status == "204" then memory[key], remembered = status, remembered + 1 end
  return status
end

function envoy_on_request(handle)
  local headers, stream = handle:headers(), handle:streamInfo()
  -- A model's pod can be selected both by its label and by Knative's ports.
  if (stream:dynamicMetadata():get(METADATA) or {}).model then return end
  local namespace, peer, earlier = namespace_of(headers), peer_of(stream), headers:get(HOPS)
  local hops = earlier and earlier:sub(-LONGEST_HOPS) .. "," .. peer or peer
  local is_own = peer:match("^spiffe://[^/]+/ns/([^/]+)/") == namespace
  local status = is_own and "200" or ask(handle, namespace, hops, headers:get("kubeflow-userid") or "")
  if status == "403" then
    handle:respond({ [":status"] = "403" }, "Only the members and the pods of its profile may call this model.\n")
  elseif status ~= "200" and status ~= "204" then
    handle:respond({ [":status"] = "503" }, "kubeflow-model-access could not say who may call this model.\n")
  else
    -- What Envoy handed out before the question is no longer valid after it.
    headers, stream = handle:headers(), handle:streamInfo()
    if PLACE == "model" then headers:remove(HOPS) else headers:replace(HOPS, hops) end
    -- Mesh policies demand this, because Envoy carries on after a script that has failed. No caller can set it.
    stream:dynamicMetadata():set(METADATA, "model", status == "200" and "admitted" or "checked")
  end
end
