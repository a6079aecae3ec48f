# Names that Swift, the generated code or the read grammar have uses for.
entities:
  type:
    key: self
    attributes:
      self: integer
      default: text
      Type: {type: enum, values: [none, default, self, init, 3D, "a b", a-b, 'q"\(x)', 日本, "+", "-", allCases, rawValue]}
      first_name: text
      firstName: text
      first_name_2: text
      init: text
      hash_value: integer
      raw_value: text
      string_value: text
      int_value: integer
      description: text
      schema: text
      entity: text
      key: text
      encode: text
      coding_keys: {type: enum, values: [a]}
      related_model: {type: enum, values: [a]}
      order: {type: enum, values: [up, down]}
      limit: integer
      and: boolean
      not: text
      select: text
      count: integer
    relationships:
      or: {to: order, inverse: in}
  order:
    key: [class, day, at]
    attributes: {class: {type: enum, values: [first, second]}, day: date, at: timestamp}
    relationships:
      in: {to: type, many: true}
  string:
    key: id
    attributes: {id: text}
  string_model:
    key: id
    attributes: {id: text}
  Self:
    key: id
    attributes: {id: text}
  predicate:
    key: id
    attributes: {id: text}

feeds:
  all:
    url: feed.json
    every: 1d
    entity: type
