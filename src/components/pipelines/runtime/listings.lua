-- Keeps a listing of the bundled store within its prefix, which is all that a profile's policy can check. Up to 4.44 at
-- least, SeaweedFS lists whichever folder a marker names.
local MARKERS = { marker = true, ["start-after"] = true, ["continuation-token"] = true, ["key-marker"] = true }

local function decoded(text)
  return (text:gsub("%+", " "):gsub("%%(%x%x)", function(hex)
    return string.char(tonumber(hex, 16))
  end))
end

-- SeaweedFS cuts the delimiter off the end of a marker, and lists from what is left.
local function starts_outside(prefix, marker, delimiters)
  for _, delimiter in ipairs(delimiters) do
    if marker:sub(-#delimiter) == delimiter and #marker - #delimiter < #prefix then
      return true
    end
  end
  return marker:sub(1, #prefix) ~= prefix
end

-- A parameter may be repeated, so each marker is held against each prefix.
local function leaves_prefix(query)
  local prefixes, markers, delimiters = {}, {}, {}
  for spelled, value in query:gmatch("([^&=]+)=([^&]+)") do
    local name = decoded(spelled)
    if name == "delimiter" then
      table.insert(delimiters, decoded(value))
    elseif name == "prefix" or MARKERS[name] then
      local key = decoded(value)
      if ("/" .. key .. "/"):find("/../", 1, true) then
        return true
      end
      table.insert(name == "prefix" and prefixes or markers, key)
    end
  end
  for _, prefix in ipairs(prefixes) do
    for _, marker in ipairs(markers) do
      if starts_outside(prefix, marker, delimiters) then
        return true
      end
    end
  end
  return false
end

function envoy_on_request(handle)
  if leaves_prefix((handle:headers():get(":path") or ""):match("%?(.*)") or "") then
    local cause = "A listing's marker must begin with its prefix, even without the delimiter at its end."
      .. " Neither may hold two dots as a folder."
    handle:respond(
      { [":status"] = "403", ["content-type"] = "application/xml" },
      "<Error><Code>AccessDenied</Code><Message>" .. cause .. "</Message></Error>"
    )
  end
end
