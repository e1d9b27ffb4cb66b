-- A formula in Typst's notation, mended where Pandoc's own would be misread or refused.

-- Pandoc calls these by names that Typst has dropped. Typst takes the characters themselves.
local RENAMED = "«»Ϗϗ‹›∩⊓⊖⊗⊙⊜⊝⋂⋒⟦⟧⟬⟭⟴⦃⦄⦅⦆⦜⦡⦦⦶⦷⦸⦹⧀⧁⨀⨂⨅⨙⨸⩀⩄⩎"

local function by_pandoc(kind, tex)
  local alone = pandoc.Pandoc({ pandoc.Plain({ pandoc.Math(kind, tex) }) })
  return (pandoc.write(alone, "typst", { wrap_text = "none" }):gsub("%s+$", ""))
end

local characters
local function character_named(name)
  if not characters then
    characters = {}
    for character in RENAMED:gmatch(utf8.charpattern) do
      characters[by_pandoc("InlineMath", character):sub(2, -2)] = character
    end
  end
  return characters[name]
end

local function with_current_names(code)
  -- The escapes are hidden for a moment, so that every quotation mark left opens or closes a string.
  local hidden = code:gsub('\\[\\"]', { ["\\\\"] = "\1", ['\\"'] = "\2" })
  local renamed = hidden:gsub('([^"]*)("?[^"]*"?)', function(mathematics, words)
    return mathematics:gsub("%a[%a.]*%a", character_named) .. words
  end)
  return (renamed:gsub("[\1\2]", { ["\1"] = "\\\\", ["\2"] = '\\"' }))
end

local function written(formula)
  -- An empty argument would be a missing one.
  local tex = formula.text:gsub("{}", "{\\,}")
  -- Of a / b, Typst may take other parts: a / b / c, or half of a norm. An empty group makes Pandoc write frac(a, b).
  tex = tex:gsub("\\frac{", "%0{}")
  -- Typst leaves no gap between a case and its condition.
  tex = tex:gsub("\\begin{cases}.-\\end{cases}", function(cases) return (cases:gsub(" & ", " & \\quad ")) end)
  tex = tex:gsub("\\overset{\\rightarrow}", "\\vec")  -- It would become a superscript.
  return with_current_names(by_pandoc(formula.mathtype, tex))
end

return { written = written }
