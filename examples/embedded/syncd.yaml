# After a change here: syncd schema --format swift > Sources/embedded/Models.swift
entities:
  studio:
    key: id
    attributes: {id: integer, name: {type: text, required: true}}
    relationships:
      films: {to: film, many: true, inverse: studio, delete: cascade}
  film:
    key: id
    attributes:
      id: text
      title: {type: text, required: true}
      year: {type: integer, required: true}
      rating: {type: enum, values: [G, PG, PG-13]}
    relationships:
      studio: {to: studio}
      characters: {to: character, many: true, ordered: true, inverse: films, orphans: delete}
  character:
    key: name
    attributes: {name: text}
    relationships:
      films: {to: film, many: true}

feeds:
  studios:
    url: studios.json
    every: 1s
    entity: studio
    map:
      films:
        map:
          characters: {create: true, map: {name: .}}
