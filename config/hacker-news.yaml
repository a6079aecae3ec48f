# yaml-language-server: $schema=syncd.schema.json
#
# The top stories of Hacker News with all their comments. The server gives a list of ids, and then one item for each
# request, which names the ids of its replies. A first load is tens of thousands of requests.
#
#   syncd refresh -c config/hacker-news.yaml
#   syncd query -c config/hacker-news.yaml item rank=lt.5 order=rank 'select=title,kids(by,text)'

store: hacker-news.db
socket: hacker-news.sock

entities:
  item:
    key: id
    search: [title, text]
    attributes: {id: integer, rank: integer, type: text, by: text, title: text, text: text, time: timestamp}
    relationships:
      kids: {to: item, many: true, ordered: true, inverse: null, orphans: delete}

feeds:
  top:
    url: https://hacker-news.firebaseio.com/v0/topstories.json
    every: 1h
    entity: item
    map: {id: ., rank: $index, type: null, by: null, title: null, text: null, time: null, kids: null}

  items:
    # Each id in `kids` becomes a row, and with `recurse` each such row is asked for in its turn.
    for_each: {entity: item, recurse: true}
    url: https://hacker-news.firebaseio.com/v0/item/{id}.json
    every: 6h
    concurrency: 16
    on_error: keep
    null_is_empty: true           # an item that is too new is `null`
    entity: item
    map: {rank: null, time: {format: epoch_s}, kids: {create: true}}
