vim.filetype.add({ extension = { rules = "skerry", isle = "skerry" } })
vim.api.nvim_create_autocmd("FileType", {
  pattern = "skerry",
  callback = function(event)
    vim.bo.commentstring = ";; %s"
    vim.lsp.start({ name = "skerry", cmd = { "skerry", "lsp" }, root_dir = vim.fs.root(0, ".git") })
    vim.lsp.inlay_hint.enable(true, { bufnr = event.buf })
    vim.schedule(function() vim.bo[event.buf].syntax = "lisp" end)
  end,
})
