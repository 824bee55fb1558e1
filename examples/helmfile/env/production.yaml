pool: web
