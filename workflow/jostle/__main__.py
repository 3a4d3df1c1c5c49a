from jostle.cli.main import main

raise SystemExit(main())
