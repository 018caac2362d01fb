function love.conf(settings)
    settings.window.title, settings.window.width, settings.window.height = "Coins", 600, 600
    settings.modules.audio = false
    for _, argument in ipairs(arg) do
        if argument:match("^%-%-port=") then  -- evoduel is playing, and nothing is drawn.
            settings.modules.window, settings.modules.graphics = false, false
        end
    end
end
