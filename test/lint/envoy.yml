# The constants that the library writes in front of a filter's script.
base: lua51
globals:
  CLUSTER: { property: read-only }
  DOMAIN: { property: read-only }
  HOST: { property: read-only }
  HOSTS: { property: read-only }
  METADATA: { property: read-only }
  peer_of: { args: [{ type: any }] }
  PLACE: { property: read-only }
  SESSION: { property: read-only }
  STANDARD_PATH: { property: read-only }
