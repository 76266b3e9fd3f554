-- `peer_of` in a filter. It gives the caller's mesh identity or, where the connection has none, its address.

return function(stream)
  local tls = stream:downstreamSslConnection()
  return tls and tls:uriSanPeerCertificate()[1] or (stream:downstreamDirectRemoteAddress():gsub(":%d+$", ""))
end
