{% test expression_is_true(model, expression, column_name="") %}
select 1 from {{ model }} where ({{ column_name }} {{ expression }}) is false
{% endtest %}

{% test accepted_range(model, column_name, min_value=-1e18, max_value=1e18, inclusive=true) %}
select 1 from {{ model }} where {{ column_name }} not between {{ min_value }} and {{ max_value }}
{% if not inclusive %} or {{ column_name }} in ({{ min_value }}, {{ max_value }}) {% endif %}
{% endtest %}

{% test not_empty_string(model, column_name, trim_whitespace=true) %}
select 1 from {{ model }} where length({{ "trim" if trim_whitespace }}({{ column_name }})) = 0
{% endtest %}

{% test unique_combination_of_columns(model, combination_of_columns) %}
select 1 from {{ model }} group by {{ combination_of_columns | join(",") }} having count(*) >= 2
{% endtest %}
