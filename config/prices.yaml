# yaml-language-server: $schema=syncd.schema.json
#
# Daily closing prices for a list of symbols, fetched a month at a time. Put your provider in `url`. A month that is
# over costs no more requests, and a symbol that you add costs only its own.
#
#   syncd refresh -c config/prices.yaml
#   syncd query -c config/prices.yaml price symbol=eq.ACME order=day.desc limit=5

store: prices.db
socket: prices.sock

entities:
  price:
    key: [symbol, day]
    attributes: {symbol: text, day: date, close: real, volume: integer}

feeds:
  prices:
    url: https://api.example.com/v1/history/{value}
    every: 1h
    for_each: {values: [ACME, GLOBEX, INITECH]}
    zone: America/New_York
    windows:
      from: 2024-01-01
      step: month
      lookback: 3d                # the last days of a month may still be corrected
      full_every: 30d             # this finds older corrections
    query: {start: "{$from:%Y-%m-%d}", end: "{$to:%Y-%m-%d}"}
    on_error: keep
    entity: price
    records: bars
    map: {symbol: $parent.value, day: date}
