# The one host that asks the upstream. nginx.conf lets the others read it.
store: /var/lib/syncd/cache.db
socket: /run/syncd.sock

entities:
  quake:
    key: id
    attributes: {id: text, mag: real, place: text, time: timestamp}

feeds:
  usgs:
    url: https://earthquake.usgs.gov/earthquakes/feed/v1.0/summary/all_day.geojson
    every: 1m
    entity: quake
    records: features
    map:
      mag: properties.mag
      place: properties.place
      time: {path: properties.time, format: epoch_ms}
