# yaml-language-server: $schema=syncd.schema.json
#
# Mirrors a file of made-up earthquakes, so it needs no network.
#
#   syncd refresh -c config/offline.yaml
#   syncd query -c config/offline.yaml quake magnitude=gte.5 order=magnitude.desc

store: offline.db
socket: offline.sock

entities:
  quake:
    key: id                       # records are matched to rows by this
    indexes: [time]
    attributes:
      id: text
      magnitude: real
      place: text
      time: timestamp
      depth_km: real

feeds:
  quakes:
    url: samples/quakes.geojson   # a path is relative to this file
    entity: quake
    records: features             # where the document has its list
    map:                          # `id` is not named, so it reads the member `id`
      magnitude: properties.mag
      place: properties.place
      time: {path: properties.time, format: epoch_ms}
      depth_km: geometry.coordinates[2]
