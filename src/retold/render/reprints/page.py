from retold.render.pages import PLAIN as VIEWS
