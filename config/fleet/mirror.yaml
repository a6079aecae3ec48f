# Every other host. The hub serves rows under the names of their attributes, so no map is needed.
store: /var/lib/syncd/cache.db
socket: /run/syncd.sock

entities:
  quake:
    key: id
    attributes: {id: text, mag: real, place: text, time: timestamp}

feeds:
  hub:
    # One request is one state of the hub's cache. For related entities, embed them: /film?select=*,characters(*)
    url: http://hub.example.com:8080/quake
    # While nothing has changed, this costs a 304.
    every: 10s
    entity: quake
