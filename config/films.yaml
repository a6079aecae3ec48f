# yaml-language-server: $schema=syncd.schema.json
#
# Made-up studios, films and characters from one nested document, with an ordered many-to-many.
#
#   syncd refresh -c config/films.yaml
#   syncd query -c config/films.yaml film 'select=title,characters(name)' order=year
#   syncd query -c config/films.yaml studio 'select=name,cast(name)'

store: films.db
socket: films.sock

entities:
  studio:
    key: id
    attributes:
      id: integer
      name: {type: text, required: true}
    relationships:
      films: {to: film, many: true, inverse: studio, delete: cascade}
      cast: {derived: films.characters}     # follows two relationships, and is not stored

  film:
    key: id
    indexes: [year]
    search: [title]
    attributes:
      id: text
      title: text
      year: integer
      rating: {type: enum, values: [G, PG, PG-13]}
      decade: {type: integer, derived: year / 10 * 10}
    relationships:
      studio: {to: studio}
      # In the order of the credits. A character goes with its last film.
      characters: {to: character, many: true, ordered: true, inverse: films, orphans: delete}

  character:
    key: name
    attributes: {name: text, species: text}
    relationships:
      films: {to: film, many: true}

feeds:
  studios:
    url: samples/studios.json
    entity: studio
    records: data
    map:
      name: attributes.name
      films:
        path: releases
        map:
          id: slug
          characters: {path: cast, map: {species: design.species}}
