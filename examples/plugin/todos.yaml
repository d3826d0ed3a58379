source: { todo_comments: { folder: src } }
pipeline:
  loop:
    max: 3
    do: [agent, todo.gone, verify]
