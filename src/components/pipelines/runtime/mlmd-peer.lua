-- Runs in the sidecar of the metadata server, and tells mlmd_guard.py who is calling.

function envoy_on_request(handle)
  local stream = handle:streamInfo()
  handle:headers():replace("kubeflow-peer", peer_of(stream))
  -- A mesh policy demands this, because Envoy carries on after a script that has failed. No caller can set it.
  stream:dynamicMetadata():set("envoy.filters.http.lua", "metadata", "named")
end
