# The configuration of the syncd service. After a change: systemctl reload syncd
# To draft entities and a feed from a URL: syncd init URL

# The units allow writing only in /var/lib/syncd, and syncd.socket listens at this path.
store: /var/lib/syncd/cache.db
socket: /run/syncd.sock

# An example to replace: the last day's earthquakes, from the U.S. Geological Survey.
entities:
  quake:
    key: id
    indexes: [time]
    attributes: {id: text, magnitude: real, place: text, time: timestamp}

feeds:
  quakes:
    url: https://earthquake.usgs.gov/earthquakes/feed/v1.0/summary/2.5_day.geojson
    every: 5m
    entity: quake
    records: features
    map:
      magnitude: properties.mag
      place: properties.place
      time: {path: properties.time, format: epoch_ms}
