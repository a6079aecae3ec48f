# yaml-language-server: $schema=syncd.schema.json
#
# Earthquakes of magnitude 2.5 and up, from the live feed of the U.S. Geological Survey. The feed shows the past day,
# and the cache keeps 30 days.
#
#   syncd run -c config/usgs.yaml
#   curl --unix-socket config/usgs.sock 'http://localhost/quake?place=fts.alaska&order=time.desc&limit=5'

store: usgs.db
socket: usgs.sock

entities:
  quake:
    key: id
    indexes: [time, magnitude]
    search: [place]                         # for full-text filters
    version: updated                        # an older copy of a record never replaces a newer one
    expire: {attribute: time, after: 30d}
    attributes:
      id: text
      magnitude: real
      place: text
      time: {type: timestamp, required: true}
      updated: timestamp
      status: {type: enum, values: [automatic, reviewed, deleted]}
      tsunami: boolean
      felt: integer
      longitude: real
      latitude: real
      depth_km: real
      day: {type: date, derived: "substr(time, 1, 10)"}   # computed when read
    relationships:
      networks: {to: network, many: true, orphans: delete}

  network:
    key: code
    attributes: {code: text}
    relationships:
      quakes: {to: quake, many: true}       # inferred as the inverse of `networks`

feeds:
  quakes:
    url: https://earthquake.usgs.gov/earthquakes/feed/v1.0/summary/2.5_day.geojson
    every: 5m
    prune: false                            # keep a quake after it leaves the feed's window
    entity: quake
    records: features
    map:
      magnitude: properties.mag
      place: properties.place
      time: {path: properties.time, format: epoch_ms}
      updated: {path: properties.updated, format: epoch_ms}
      status: properties.status
      tsunami: properties.tsunami
      felt: properties.felt
      longitude: geometry.coordinates[0]
      latitude: geometry.coordinates[1]
      depth_km: geometry.coordinates[2]
      # The feed writes ",us,ak,". Each part becomes a row of `network`.
      networks: {path: properties.sources, split: ",", create: true}
