select id from {{ ref('weighed') }} where grams <= 0
